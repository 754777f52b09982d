package ssis

import (
	"regexp"
	"slices"
	"strings"
)

type managerProperty struct {
	manager  *node
	property string
}

// configuredPath splits a path such as \Package\Load.Variables[User::Table].Properties[Value].
var configuredPath = regexp.MustCompile(
	`^\\Package((?:\\[^\\]+?)*?)(?:\.(Variables|Connections)\[([^\]]+)\])?\.(?:Properties\[(.+)\]|(\w+))$`)

// configure applies the package's configurations. A configuration file counts only if it lies beside the package.
func (r *reader) configure() {
	configurations := r.root.all("Configuration")
	if len(configurations) == 0 {
		return
	}
	targets := indexTargets(r.root)

	for _, configuration := range configurations {
		if path := configuration.values["ConfigurationVariable"]; path != "" {
			r.applyConfiguration(targets, path, unknownText)
			continue
		}

		source := configuration.values["ConfigurationString"]
		name := strings.ToLower(source[strings.LastIndexAny(source, `\/`)+1:])
		file := r.project.configurations[name]
		if file == nil {
			r.hasUnseenConfiguration = true
			r.Missing = append(r.Missing, "the configuration "+configuration.values["ObjectName"])
			continue
		}

		var contents []string
		for _, entry := range file.root.all("Configuration") {
			value := entry.values["ConfiguredValue"]
			contents = append(contents, entry.values["Path"], value)
			if !r.root.is("EnableConfig") {
				// A job can still hand the file to the package.
				value = unknownText
			}
			r.applyConfiguration(targets, entry.values["Path"], value)
		}
		r.Settings["configuration "+name] = digest(contents...)
	}

	if r.hasUnseenConfiguration && hasDisabledTask(r.root) {
		r.Tasks++
		r.unknown(HidesReads, r.root.values["ObjectName"],
			"a configuration that is not there may enable a disabled task")
	}
}

func hasDisabledTask(n *node) bool {
	return n.is("Disabled") || slices.ContainsFunc(n.children, hasDisabledTask)
}

// indexTargets returns the variables and the tasks by name. A name stands for all that have it, in any scope.
func indexTargets(root *node) map[string][]*node {
	targets := map[string][]*node{"Executable ": {root}}

	var visit func(*node)
	visit = func(n *node) {
		key := n.kind + " " + n.values["ObjectName"]
		targets[key] = append(targets[key], n)
		for _, child := range n.children {
			visit(child)
		}
	}
	visit(root)
	return targets
}

// applyConfiguration records that a configuration sets the property at a path.
func (r *reader) applyConfiguration(targets map[string][]*node, path, value string) {
	match := configuredPath.FindStringSubmatch(path)
	if match == nil {
		return
	}
	tasks := match[1]
	collection := match[2]
	member := match[3]
	property := match[4] + match[5]

	switch collection {
	case "Connections":
		r.configured[managerProperty{manager: r.manager(member), property: property}] = value
	case "Variables":
		name := member[strings.LastIndex(member, ":")+1:]
		for _, variable := range targets["Variable "+name] {
			r.assigned[variable] = true
		}
	default:
		// From here on, the property counts as one that an expression sets.
		name := tasks[strings.LastIndex(tasks, `\`)+1:]
		for _, task := range targets["Executable "+name] {
			task.values[expressionPrefix+property] = ""
		}
	}
}
