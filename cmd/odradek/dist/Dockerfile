# UNTESTED: no container engine has built or run this file.
#
#   docker build -f cmd/odradek/dist/Dockerfile -t odradek .
#   docker run -p 127.0.0.1:9092:9092 -v odradek:/var/lib/kafka/data odradek

FROM golang:1.26 AS build
ENV CGO_ENABLED=0 GOTOOLCHAIN=auto
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN go build -trimpath -o /out/odradek ./cmd/odradek && /out/odradek link-scripts /out

FROM alpine:3
# The scripts are where Kafka's image has them, for health checks that name the path.
COPY --from=build /out /opt/kafka/bin
COPY cmd/odradek/dist/container-start.sh /usr/local/bin/
RUN adduser -D -u 1000 odradek && mkdir -p /var/lib/kafka/data && chown odradek /var/lib/kafka/data
ENV PATH=/opt/kafka/bin:$PATH
USER 1000
VOLUME /var/lib/kafka/data
EXPOSE 9092
CMD ["container-start.sh"]
