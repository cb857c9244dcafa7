package environment

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"odradek/node/config"
)

const prefix = "KAFKA_"

// forTheJVM are the variables that the image keeps out of server.properties.
var forTheJVM = []string{
	"KAFKA_VERSION", "KAFKA_OPTS", "KAFKA_HEAP_OPTS", "KAFKA_GC_LOG_OPTS", "KAFKA_JVM_PERFORMANCE_OPTS", "KAFKA_JMX_OPTS", "KAFKA_JMX_HOSTNAME",
	"KAFKA_LOG4J_OPTS", "KAFKA_LOG4J_LOGGERS", "KAFKA_LOG4J_ROOT_LOGLEVEL", "KAFKA_TOOLS_LOG4J_LOGLEVEL",
}

var separators = strings.NewReplacer("___", "-", "__", "_", "_", ".")

// Settings is what an environment says.
type Settings struct {
	// Properties win over those of the file.
	Properties []config.Property
	ClusterID  string
	Notices    []config.Notice
}

// Read takes variables as [os.Environ] gives them, and the file's properties that they go over.
func Read(environ []string, file []config.Property) (Settings, error) {
	return read(environ, file, secretsDir)
}

func read(environ []string, file []config.Property, dir string) (s Settings, err error) {
	variables := map[string]string{}
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		variables[name] = value
	}
	var foreign []string
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		rest, ours := strings.CutPrefix(name, prefix)
		if !ours || slices.Contains(forTheJVM, name) || namesSecret(name) {
			continue
		}
		if key := separators.Replace(strings.ToLower(rest)); key == "" || config.Nearest(key) == "" {
			foreign = append(foreign, name)
		} else { // the loader warns of one that is only near a setting
			s.set(key, variables[name], name)
		}
	}
	s.deriveListeners(variables, file)
	if err := s.readSecrets(variables, dir); err != nil {
		return Settings{}, err
	}
	s.readClusterID(variables["CLUSTER_ID"])
	if strings.Contains(variables["KAFKA_OPTS"], "java.security.auth.login.config") {
		s.notify(true, "KAFKA_OPTS names a JAAS file, which is not read; give each listener its sasl.jaas.config")
	}
	s.account(file, foreign)
	return s, nil
}

func (s *Settings) set(key, value, variable string) {
	s.Properties = append(s.Properties, config.Property{Key: key, Value: value, Origin: variable})
}

func (s *Settings) notify(warning bool, format string, args ...any) {
	s.Notices = append(s.Notices, config.Notice{Warning: warning, Text: fmt.Sprintf(format, args...)})
}

// valueOf is the last that a key is given.
func valueOf(properties []config.Property, key string) (value string, given bool) {
	for _, p := range properties {
		if p.Key == key {
			value, given = strings.TrimSpace(p.Value), true
		}
	}
	return value, given
}

var listenerHost = regexp.MustCompile(`://[^,]*:`)

// deriveListeners binds each advertised port on every interface, if nothing says what to bind.
func (s *Settings) deriveListeners(variables map[string]string, file []config.Property) {
	const source = "KAFKA_ADVERTISED_LISTENERS"
	if _, inFile := valueOf(file, "listeners"); !inFile && variables["KAFKA_LISTENERS"] == "" && variables[source] != "" {
		s.set("listeners", listenerHost.ReplaceAllString(variables[source], "://:"), source)
	}
}

func (s *Settings) readClusterID(id string) {
	if err := config.CheckClusterID(id); err == nil {
		s.ClusterID = id
	} else if id != "" {
		s.notify(true, "CLUSTER_ID is ignored: %v", err)
	}
}

// account tells which variables count, as they are easier to overlook than a file.
func (s *Settings) account(file []config.Property, foreign []string) {
	var used []string
	for _, p := range s.Properties {
		if config.Nearest(p.Key) == p.Key {
			used = append(used, p.Origin)
		}
		if value, inFile := valueOf(file, p.Key); inFile && value != strings.TrimSpace(p.Value) {
			s.notify(true, "%s replaces the file's %s", p.Origin, p.Key)
		}
	}
	if slices.Sort(used); len(used) > 0 {
		s.notify(false, "settings from the environment: %s", strings.Join(slices.Compact(used), ", "))
		if len(foreign) > 0 {
			s.notify(false, "ignored, as they name no setting: %s", strings.Join(foreign, ", "))
		}
	}
}
