package ssis

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/hatbus/hatbus/internal/migration/tsql"
)

var (
	isContainer = regexp.MustCompile(`(?i)^STOCK:(SEQUENCE|FORLOOP|FOREACHLOOP)`)
	isDataFlow  = regexp.MustCompile(`(?i)pipeline`)
	isInternal  = regexp.MustCompile(`(?i)(Expression|Wmi\w+)Task`)
	isExternal  = regexp.MustCompile(`(?i)(SendMail|FileSystem|Ftp|XML|WebService|MessageQueue)Task`)
	isAgentJob  = regexp.MustCompile(`(?i)AgentJob`)
	// isLauncher matches the programs that run a package, or a script which may.
	isLauncher = regexp.MustCompile(
		`(?i)dtexec|\.dtsx|powershell|pwsh|sqlcmd|[cw]script|\b(cmd|bat|ps1|vbs|py|python)\b`)
)

// task reads one executable. A container counts as no task, since its children are read on their own.
func (r *reader) task(n *node) {
	name := n.values["ObjectName"]
	kind := cmp.Or(n.values["ExecutableType"], n.values["CreationName"])

	understood := false
	for _, data := range n.children {
		switch data.kind {
		case "component":
			r.component(n, data)
		case "SqlTaskData":
			r.sqlTask(n, data)
		case "ExecutePackageTask":
			r.call(n, data)
		case "BulkInsertTaskData":
			r.bulkInsert(n, data)
		default:
			continue
		}
		understood = true
	}

	onlyHolds := isContainer.MatchString(kind) || isDataFlow.MatchString(kind) || len(n.all("Executable")) > 0
	if onlyHolds && !understood {
		return
	}
	r.Tasks++

	switch {
	case understood || isInternal.MatchString(kind):
	case isExternal.MatchString(kind):
		// An event handler only tells of the package's own run.
		if !n.inEventHandler() {
			r.Effects = append(r.Effects, name+" handles files or sends messages")
		}
	default:
		shortKind, _, _ := strings.Cut(kind, ",")
		r.unknown(r.taskHides(n, kind), name, "what a task of the type %s does", shortKind)
	}
}

// taskHides says what a task that hatbus cannot read may do.
func (r *reader) taskHides(task *node, kind string) Hidden {
	if isAgentJob.MatchString(kind) {
		return HidesCalls
	}
	for _, process := range task.all("ExecuteProcessData") {
		command := process.values["Executable"] + " " + process.values["Arguments"]
		if isLauncher.MatchString(command) || task.hasExpression("Executable") {
			return HidesCalls
		}
	}
	return r.scriptHides()
}

// scriptHides says what a script may do. It also notes that a script may open any connection of the project.
func (r *reader) scriptHides() Hidden {
	r.mentions.anyManager = true
	if r.mentions.loadsPackages {
		return HidesCalls
	}
	return HidesReads
}

// taskConnection returns the connection that a task has in a property.
func (r *reader) taskConnection(task, data *node, property string) *Connection {
	if task.hasExpression(property) {
		r.mentions.anyManager = true
		return &Connection{Name: "that of the task " + task.values["ObjectName"]}
	}
	return r.connection(data.values[property])
}

func (r *reader) sqlTask(task, data *node) {
	name := task.values["ObjectName"]
	source := data.values["SqlStatementSource"]
	sourceType := strings.ToLower(data.values["SqlStmtSourceType"])
	connection := r.taskConnection(task, data, "Connection")

	switch {
	case task.hasExpression("SqlStatementSource"):
		r.unknown(HidesReads, name, "an expression sets its SQL")
	case strings.HasPrefix(sourceType, "file"):
		r.unknown(HidesReads, name, "its SQL is in a file")
	case sourceType == "variable":
		r.sql(name, connection, r.variableValue(HidesReads, name, task, source))
	default:
		r.sql(name, connection, source)
	}
}

func (r *reader) bulkInsert(task, data *node) {
	if task.hasExpression("DestinationTableName") {
		r.unknown(HidesWrites, task.values["ObjectName"], "an expression sets its table")
		return
	}

	connection := r.taskConnection(task, data, "DestinationConnection")
	r.Writes = appendObjects(r.Writes, connection, tsql.ParseName(data.values["DestinationTableName"]))
}

// call reads an Execute Package task.
func (r *reader) call(task, data *node) {
	call := Call{SameProject: data.is("UseProjectReference") || data.values["Connection"] == ""}
	path, dynamic := r.calleePath(task, data, call.SameProject)

	steps := strings.FieldsFunc(path, func(c rune) bool { return strings.ContainsRune(`\/=;`, c) })
	if dynamic || len(steps) == 0 {
		hidden := HidesCalls
		if call.SameProject {
			hidden = HidesProjectCalls
		}
		r.unknown(hidden, task.values["ObjectName"], "the package that it calls is chosen at run time")
		return
	}

	call.Folders = steps[:len(steps)-1]
	call.File = steps[len(steps)-1]
	if !isPackageFile(call.File) {
		call.File += ".dtsx"
	}
	for _, assignment := range data.all("ParameterAssignment") {
		call.Parameters = append(call.Parameters, assignment.values["ParameterName"])
	}
	r.Calls = append(r.Calls, call)
}

// calleePath returns the saved path of the package that a task calls, and whether a run may choose another.
func (r *reader) calleePath(task, data *node, sameProject bool) (path string, dynamic bool) {
	path = data.values["PackageName"]
	dynamic = task.hasExpression("PackageName")
	if sameProject {
		return path, dynamic
	}

	dynamic = dynamic || task.hasExpression("Connection")
	manager := r.manager(data.values["Connection"])
	if manager == nil {
		return path, dynamic
	}

	// A package that is stored in a server has its name in the task, and one in a file in the connection.
	file := savedProperty(manager, "ConnectionString")
	if path != "" && !isPackageFile(file) {
		return path, dynamic
	}
	return file, dynamic || !isPackageFile(file) || r.isSetAtRunTime(manager, "ConnectionString")
}

func isPackageFile(path string) bool {
	return strings.HasSuffix(strings.ToLower(path), ".dtsx")
}
