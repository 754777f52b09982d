package ssis

import (
	"io"
	"path"
	"strings"
)

// Project is what lies beside some packages: connection managers, parameters and configuration files.
// Once its files are added, any number of packages may be read with it at the same time.
type Project struct {
	// name tells it from every other project.
	name string

	managers       map[string]*node
	managerFiles   map[*node]*document
	parameters     map[string]*node
	configurations map[string]*document
	// damaged is true if one of its files could not be read.
	damaged bool
}

// NewProject returns a project with no files. No two may have the same name.
func NewProject(name string) *Project {
	return &Project{
		name:           "project " + name,
		managers:       map[string]*node{},
		managerFiles:   map[*node]*document{},
		parameters:     map[string]*node{},
		configurations: map[string]*document{},
	}
}

// projectFiles has the outermost element of each kind of file, by its extension.
var projectFiles = map[string]string{
	".conmgr":    "ConnectionManager",
	".params":    "Parameters",
	".dtsconfig": "DTSConfiguration",
}

func extension(name string) string {
	return strings.ToLower(path.Ext(name))
}

// IsProjectFile reports whether a file of this name is one to add to its project.
func IsProjectFile(name string) bool {
	if extension(name) == ".params" {
		return strings.EqualFold(path.Base(name), "Project.params")
	}
	return projectFiles[extension(name)] != ""
}

// Add reads one file of the project. After an error, call MarkDamaged.
func (p *Project) Add(name string, from io.Reader) error {
	file, err := parse(from, projectFiles[extension(name)], path.Ext(name)+" file")
	if err != nil {
		return err
	}

	switch file.root.kind {
	case "ConnectionManager":
		indexManager(p.managers, file.root)
		p.managerFiles[file.root] = file
	case "Parameters":
		for _, parameter := range file.root.all("Parameter") {
			p.parameters[parameter.values["Name"]] = parameter
		}
	default:
		p.configurations[strings.ToLower(path.Base(name))] = file
	}
	return nil
}

// MarkDamaged notes that a file could not be read, so that the project's settings equal those of no other.
func (p *Project) MarkDamaged() {
	p.damaged = true
}
