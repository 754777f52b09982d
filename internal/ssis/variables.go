package ssis

import (
	"cmp"
	"regexp"
	"strings"
)

// declare files a variable under its name, with and without its namespace.
func (r *reader) declare(n *node) {
	if n.kind != "Variable" {
		return
	}
	if r.variables[n.parent] == nil {
		r.variables[n.parent] = map[string]*node{}
	}
	name := n.values["ObjectName"]
	r.variables[n.parent][name], r.variables[n.parent][cmp.Or(n.values["Namespace"], "User")+"::"+name] = n, n
}

// find returns the variable of the nearest scope, or nil.
func (r *reader) find(from *node, name string) *node {
	for name = strings.TrimSpace(name); from != nil; from = from.parent {
		if found := r.variables[from][name]; found != nil {
			return found
		}
	}
	return nil
}

var (
	assignment = regexp.MustCompile(`^\s*@\[?([^\]=]+?)\]?\s*=`)
	configured = regexp.MustCompile(`Variables\[([^\]]+)\]`)
)

// noteAssignments finds the variables that a loop, a task, a script or a configuration sets.
func (r *reader) noteAssignments(n *node) {
	names := strings.Split(n.values["ReadWriteVariables"], ",")
	switch n.kind {
	case "ForEachVariableMapping", "component":
		names = append(names, n.values["VariableName"])
	case "ExecuteProcessData":
		names = append(names, n.values["StandardOutputVariable"], n.values["StandardErrorVariable"])
	case "ResultBinding":
		names = append(names, n.values["DtsVariableName"])
	case "ParameterBinding":
		if direction := n.values["ParameterDirection"]; direction != "" && direction != "Input" {
			names = append(names, n.values["DtsVariableName"])
		}
	case "ExpressionTask", "Executable":
		for _, key := range []string{"Expression", "InitExpression", "AssignExpression"} {
			if match := assignment.FindStringSubmatch(n.values[key]); match != nil {
				names = append(names, match[1])
			}
		}
	case "Configuration":
		if match := configured.FindStringSubmatch(n.values["ConfigurationVariable"]); match != nil {
			for _, scope := range r.variables {
				r.assigned[scope[match[1]]] = true
			}
		}
	}
	for _, name := range names {
		r.assigned[r.find(n, name)] = true
	}
}

// value returns what a variable holds for a task, unless only a run could tell.
func (r *reader) value(where string, task *node, name string) (string, bool) {
	switch v := r.find(task, name); {
	case v == nil:
		r.unknown(where, "%s comes from outside the package", name)
	case v.is("EvaluateAsExpression") || v.hasExpression("Value") || r.assigned[v] || v.values["VariableValue"] == "":
		r.unknown(where, "%s is set at run time", name)
	default:
		return v.values["VariableValue"], true
	}
	return "", false
}
