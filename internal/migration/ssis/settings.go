package ssis

import (
	"crypto/sha256"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/hatbus/hatbus/internal/migration/tsql"
)

// mentions is what a file says anywhere about things outside it, also in tasks that hatbus cannot read.
type mentions struct {
	// managers has every value that may name a connection manager, and parameters the project's parameters.
	managers   map[string]bool
	parameters map[string]bool
	// anyManager is true if a run chooses which connection manager it uses.
	anyManager bool
	// ownName and ownID are true if what the package does may depend on them.
	ownName, ownID bool
	loadsPackages  bool
}

func newMentions() mentions {
	return mentions{managers: map[string]bool{}, parameters: map[string]bool{}}
}

var (
	projectParameter = regexp.MustCompile(`\$Project::([\pL\pN_]+)`)
	packageLoader    = regexp.MustCompile(`Load(Package|FromSqlServer|FromDtsServer)|Management\.IntegrationServices`)
)

// note looks at one value of a node.
func (m *mentions) note(of *node, key, value string) {
	refersToID := key != "DTSID" && strings.HasPrefix(value, "{")
	isConnectionKey := strings.Contains(key, "onnection") // with a capital or without
	if refersToID || isConnectionKey {
		m.managers[managerKey(value)] = true
	}

	// Another password opens the same database.
	if strings.Contains(value, "$Project::") && !strings.HasSuffix(key, "Password") {
		for _, match := range projectParameter.FindAllStringSubmatch(value, -1) {
			m.parameters[match[1]] = true
		}
	}

	if strings.Contains(value, "Package") && !of.inEventHandler() {
		if strings.Contains(value, "System::PackageName") || strings.Contains(value, "@PackageName") {
			m.ownName = true
		}
		if strings.Contains(value, "System::PackageID") {
			m.ownID = true
		}
	}

	// The source of a script is the text of an element with no key.
	if key == "" && packageLoader.MatchString(value) {
		m.loadsPackages = true
	}
}

func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return string(sum[:])
}

// noteSettings records what, besides its file, decides what the package does.
func (r *reader) noteSettings() {
	if r.mentions.ownName {
		r.Fingerprint += r.root.values["ObjectName"]
	}
	if r.mentions.ownID {
		r.Fingerprint += r.root.values["DTSID"]
	}

	used := map[*node]bool{}
	for key, manager := range r.project.managers {
		if r.mentions.anyManager || (r.mentions.managers[key] && r.managers[key] == nil) {
			used[manager] = true
		}
	}
	for manager := range used {
		r.Settings["connection "+manager.values["DTSID"]+manager.values["ObjectName"]] = r.managerSetting(manager)
	}

	for name := range r.mentions.parameters {
		if r.project.parameters[name] == nil {
			r.Missing = append(r.Missing, "Project.params")
		} else {
			r.Settings["parameter "+name] = r.parameterSetting(name)
		}
	}

	// What cannot be seen may be what tells two copies apart.
	if r.hasUnseenConfiguration || (r.project.damaged && len(r.Missing) > 0) {
		r.Settings["unseen"] = r.project.name
	}
}

// managerSetting returns a digest that two projects' connection managers share only if they lead to the same place.
func (r *reader) managerSetting(manager *node) string {
	c := r.resolve(manager)
	if c.Server != "" && c.Database != "" && !c.assumed {
		return digest(tsql.NormalServer(c.Server), strings.ToLower(c.Database), strings.ToLower(c.user))
	}

	file := r.project.managerFiles[manager]
	parts := []string{file.fingerprint}
	for _, name := range slices.Sorted(maps.Keys(file.mentions.parameters)) {
		parts = append(parts, r.parameterSetting(name))
	}
	return digest(parts...)
}

// parameterSetting returns a digest of a project parameter. If the file hides its value or leaves it to the server, the
// result equals that of no other project.
func (r *reader) parameterSetting(name string) string {
	parameter := r.project.parameters[name]
	switch {
	case parameter == nil && !r.project.damaged:
		return ""
	case parameter == nil || parameter.is("Sensitive") || (parameter.is("Required") && parameter.values["Value"] == ""):
		return r.project.name
	default:
		return digest(parameter.values["Value"])
	}
}
