#!/bin/sh
# Usage, from the top of the checkout: pack.sh DIRECTORY OS/ARCH...
set -eu
out=${1:?name a directory, and then platforms such as linux/amd64}
shift
for platform in "$@"; do
  case $platform in
    linux/amd64 | linux/arm64 | darwin/amd64 | darwin/arm64) ;;
    *) echo "$0: $platform is not linux or darwin, a slash, and amd64 or arm64" >&2; exit 2 ;;
  esac
done

here=cmd/odradek/dist
version=${VERSION:-$(git describe --tags --always --dirty 2>/dev/null || echo devel)}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'exit 1' INT TERM
umask 022

build() { CGO_ENABLED=0 GOOS=${1%/*} GOARCH=${1#*/} go build -trimpath -o "$2/bin/odradek" ./cmd/odradek; }

# The host's binary makes the links and the completions, which are the same for all.
common=$work/common
build "$(go env GOHOSTOS)/$(go env GOHOSTARCH)" "$common"
mkdir "$common/config" "$common/completions"
"$common/bin/odradek" link-scripts "$common/bin"
"$common/bin/odradek" completion bash > "$common/completions/odradek.bash"
"$common/bin/odradek" completion zsh > "$common/completions/_odradek"
"$common/bin/odradek" completion fish > "$common/completions/odradek.fish"
rm "$common/bin/odradek"
cp "$here/server.properties" "$here/odradek.service" "$common/config"
cp -R README.md docs "$common"

case $(tar --version) in
  *GNU*) as_root='--owner=0 --group=0' ;;
  *) as_root='--uid 0 --gid 0' ;;
esac
mkdir -p "$out"
for platform in "$@"; do
  name=odradek-$version-${platform%/*}-${platform#*/}
  cp -RP "$common" "$work/$name"
  build "$platform" "$work/$name"
  # shellcheck disable=SC2086
  COPYFILE_DISABLE=1 tar $as_root --numeric-owner -czf "$out/$name.tar.gz" -C "$work" "$name"
  echo "$out/$name.tar.gz"
done

cd "$out"
if command -v sha256sum > /dev/null; then sha256sum odradek-*.tar.gz; else shasum -a 256 odradek-*.tar.gz; fi > SHA256SUMS
