package ssis

import (
	"cmp"
	"regexp"
	"strings"
)

// declare indexes a parameter of the package, or a variable by its name with and without its namespace.
func (r *reader) declare(n *node) {
	name := n.values["ObjectName"]
	if n.kind == "PackageParameter" {
		r.parameters[name] = n
	}
	if n.kind != "Variable" {
		return
	}

	if r.variables[n.parent] == nil {
		r.variables[n.parent] = map[string]*node{}
	}
	r.variables[n.parent][name] = n
	r.variables[n.parent][cmp.Or(n.values["Namespace"], "User")+"::"+name] = n
}

// findVariable returns the variable of the nearest scope, or nil.
func (r *reader) findVariable(from *node, name string) *node {
	name = strings.TrimSpace(name)
	for ; from != nil; from = from.parent {
		if found := r.variables[from][name]; found != nil {
			return found
		}
	}
	return nil
}

var assignment = regexp.MustCompile(`^\s*@\[?([^\]=]+?)\]?\s*=`)

// noteAssignments finds the variables that a loop, a task or a script sets.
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
	}
	for _, name := range names {
		r.assigned[r.findVariable(n, name)] = true
	}
}

// variableValue returns what a variable holds for a task. If only a run could tell, it notes that and returns "".
func (r *reader) variableValue(hidden Hidden, where string, task *node, name string) string {
	v := r.findVariable(task, name)
	switch {
	case v == nil:
		r.unknown(hidden, where, "%s comes from outside the package", name)
		return ""
	case v.is("EvaluateAsExpression") || v.hasExpression("Value") || r.assigned[v] || v.values["VariableValue"] == "":
		r.unknown(hidden, where, "%s is set at run time", name)
		return ""
	case r.hasUnseenConfiguration:
		r.unknown(hidden, where, "a configuration that is not there may set %s", name)
	}
	return v.values["VariableValue"]
}
