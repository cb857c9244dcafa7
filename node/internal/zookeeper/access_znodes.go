package zookeeper

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	"odradek/node/config"
	"odradek/node/internal/acl"
	"odradek/node/internal/auth"
	"odradek/node/internal/metadata"
	"odradek/node/internal/quota"
)

// Kafka's paths for who may do what, and how much.
const (
	literalACLsPath  = "/kafka-acl"
	prefixedACLsPath = "/kafka-acl-extended/prefixed"
	usersPath        = "/config/users"
	clientsPath      = "/config/clients"
	addressesPath    = "/config/ips"
)

// Kafka's words, by their numbers in the protocol.
var (
	kindNames      = []string{2: "Topic", "Group", "Cluster", "TransactionalId", "DelegationToken", "User"}
	operationNames = []string{
		2: "All", "Read", "Write", "Create", "Delete", "Alter", "Describe", "ClusterAction",
		"DescribeConfigs", "AlterConfigs", "IdempotentWrite", "CreateTokens", "DescribeTokens",
	}
)

// The JSON names are a stored format.
type (
	aclsZnode struct {
		Version int       `json:"version"`
		ACLs    []aclItem `json:"acls"`
	}
	aclItem struct {
		Principal  string `json:"principal"`
		Permission string `json:"permissionType"`
		Operation  string `json:"operation"`
		Host       string `json:"host"`
	}
	entityZnode struct {
		configZnode
		Own struct {
			Lives map[config.Mechanism]uint64 `json:"lives"`
		} `json:"odradek,omitzero"`
	}
)

// escape makes any text the name of a znode.
func escape(text string) string {
	if strings.Trim(text, ".") == "" {
		return strings.Repeat("%2E", len(text))
	}
	return strings.ReplaceAll(url.QueryEscape(text), "+", "%20")
}

func aclPath(p acl.Pattern) string {
	root := literalACLsPath
	if p.Prefixed {
		root = prefixedACLsPath
	}
	return child(child(root, kindNames[p.Kind]), strings.ReplaceAll(escape(p.Name), "%2A", "*"))
}

func entityPath(e quota.Entity) string {
	named := func(parent string, n quota.Name) string {
		if n.Default {
			return child(parent, defaultsName)
		}
		return child(parent, escape(n.Text))
	}
	switch none := (quota.Name{}); {
	case e.IP != none:
		return named(addressesPath, e.IP)
	case e.User == none:
		return named(clientsPath, e.ClientID)
	case e.ClientID == none:
		return named(usersPath, e.User)
	}
	return named(child(named(usersPath, e.User), "clients"), e.ClientID)
}

func permissionName(e acl.Entry) string {
	if e.Deny {
		return "Deny"
	}
	return "Allow"
}

// encodeACLs and encodeEntity return nil if there is nothing to keep.
func encodeACLs(l *acl.List) []byte {
	z := aclsZnode{Version: 1}
	for _, e := range l.Entries {
		z.ACLs = append(z.ACLs, aclItem{e.Principal, permissionName(e), operationNames[e.Operation], e.Host})
	}
	if z.ACLs == nil {
		return nil
	}
	return marshal(z)
}

func encodeEntity(user *auth.User, rates map[quota.Meter]int64) []byte {
	z := entityZnode{configZnode: configZnode{1, map[string]string{}}}
	for _, meter := range slices.Sorted(maps.Keys(rates)) {
		z.Config[string(meter)] = strconv.FormatInt(rates[meter], 10)
	}
	if user != nil && len(user.Credentials) > 0 {
		z.Own.Lives = map[config.Mechanism]uint64{}
		for _, c := range user.Credentials {
			text := base64.StdEncoding.EncodeToString
			z.Config[string(c.Mechanism)] = fmt.Sprintf("salt=%s,stored_key=%s,server_key=%s,iterations=%d", text(c.Salt), text(c.StoredKey), text(c.ServerKey), c.Iterations)
			z.Own.Lives[c.Mechanism] = c.Life
		}
	}
	if len(z.Config) == 0 {
		return nil
	}
	return marshal(z)
}

var errMisplaced = errors.New("no ACL, user or quota has this path")

func decodeAccess(at string, data []byte) ([]metadata.Record, error) {
	if strings.HasPrefix(at, literalACLsPath) {
		list, err := decodeACLs(at, data)
		return []metadata.Record{{ACL: list}}, err
	}
	var entity quota.Entity
	parts := strings.Split(at, "/")[2:] // each kind of name, and then the name
	for ; len(parts) >= 2; parts = parts[2:] {
		if name := entity.Part(map[string]string{"users": quota.User, "clients": quota.ClientID, "ips": quota.IP}[parts[0]]); name != nil {
			if name.Default = parts[1] == defaultsName; !name.Default {
				name.Text, _ = url.PathUnescape(parts[1]) // a bad one does not give the path back
			}
		}
	}
	if entity.Check() != nil || entityPath(entity) != at {
		return nil, errMisplaced
	}
	return decodeEntity(entity, data)
}

func decodeACLs(at string, data []byte) (*acl.List, error) {
	name, _ := url.PathUnescape(path.Base(at))
	l := &acl.List{Pattern: acl.Pattern{Kind: acl.Kind(slices.Index(kindNames, path.Base(path.Dir(at)))), Name: name, Prefixed: strings.HasPrefix(at, prefixedACLsPath)}}
	if l.Check() != nil || aclPath(l.Pattern) != at {
		return nil, errMisplaced
	}
	var z aclsZnode
	if err := json.Unmarshal(data, &z); err != nil {
		return nil, err
	}
	for _, item := range z.ACLs {
		e := acl.Entry{Principal: item.Principal, Host: item.Host, Operation: acl.Operation(slices.Index(operationNames, item.Operation)), Deny: item.Permission == "Deny"}
		if l.Entries = append(l.Entries, e); permissionName(e) != item.Permission {
			return nil, fmt.Errorf("%.50q is neither Allow nor Deny", item.Permission)
		}
	}
	slices.SortFunc(l.Entries, acl.Entry.Compare)
	return l, nil
}

func decodeEntity(entity quota.Entity, data []byte) ([]metadata.Record, error) {
	var z entityZnode
	if err := json.Unmarshal(data, &z); err != nil {
		return nil, err
	}
	user, q := &auth.User{Name: entity.User.Text}, &quota.Quota{Entity: entity, Rates: map[quota.Meter]int64{}}
	for _, key := range slices.Sorted(maps.Keys(z.Config)) {
		if m := config.Mechanism(key); auth.NumberOf(m) != 0 && entity.ClientID == (quota.Name{}) {
			user.Credentials = append(user.Credentials, decodeCredential(m, z.Config[key], z.Own.Lives[m]))
			continue
		}
		rate, err := strconv.ParseInt(z.Config[key], 10, 64)
		if q.Rates[quota.Meter(key)] = rate; err != nil || rate <= 0 || entity.CheckMeter(quota.Meter(key)) != nil {
			return nil, fmt.Errorf("%.50q is no quota that it can have, or not a whole number above 0", key)
		}
	}
	if user.Credentials == nil {
		return []metadata.Record{{Quota: q}}, nil
	}
	return []metadata.Record{{Quota: q}, {User: user}}, nil
}

// decodeCredential leaves out what it cannot read, for which the record is then refused.
func decodeCredential(m config.Mechanism, text string, life uint64) auth.Credential {
	c := auth.Credential{Mechanism: m, Life: life}
	for pair := range strings.SplitSeq(text, ",") {
		name, value, _ := strings.Cut(pair, "=")
		if field := map[string]*[]byte{"salt": &c.Salt, "stored_key": &c.StoredKey, "server_key": &c.ServerKey}[name]; field != nil {
			*field, _ = base64.StdEncoding.DecodeString(value)
		} else if name == "iterations" {
			c.Iterations, _ = parseNumber[int32](value)
		}
	}
	return c
}
