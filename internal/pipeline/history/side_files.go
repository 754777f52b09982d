package history

import (
	"regexp"
	"slices"
	"strings"
)

// markerName is the name of the file by which a writer says that a period is complete.
const markerName = "_SUCCESS"

var (
	// neverData are the hidden folders in which table formats and writers keep their logs or their unfinished work.
	neverData = []string{
		"_temporary", "_delta_log", "_symlink_format_manifest", "_spark_metadata", "_checkpoint", "_checkpoints",
		"_impala_insert_staging", "__magic", ".hoodie", ".git", ".Trash",
	}
	stagingPrefixes = []string{".spark-staging", ".hive-staging", "__magic_job-"}

	// Iceberg's and Delta's own files, whose names are not hidden.
	icebergMetadata = regexp.MustCompile(
		`^(?:.*\.metadata\.json(?:\.gz)?|snap-\d+-.*\.avro|.*-m\d+\.avro|.*\.(?:stats|puffin)|version-hint\.text)$`)
	deletionVector = regexp.MustCompile(`^deletion_vector_[0-9a-f-]{36}\.bin$`)
)

// isFolderObject detects the empty objects by which a store shows a folder.
func isFolderObject(path string) bool {
	return strings.HasSuffix(path, "/") || strings.HasSuffix(path, "_$folder$")
}

// splitPath returns the folders of a path, with a / after each, and the file's name. A table may hold Windows paths.
func splitPath(path string) (folders, name string) {
	path = strings.ReplaceAll(path, `\`, "/")
	cut := strings.LastIndexByte(path, '/') + 1
	return path[:cut], path[cut:]
}

// IsMarker reports whether an object is a marker, and not a chunk.
func IsMarker(path string) bool {
	_, name := splitPath(path)
	return name == markerName
}

// belowHost cuts the bucket or the machine off gs://lake/a.csv and \\host\share\a.csv.
func belowHost(path string) string {
	rest, isShare := strings.CutPrefix(path, `\\`)
	if !isShare {
		scheme, afterScheme, isURL := strings.Cut(path, "://")
		if !isURL || strings.Contains(scheme, "/") {
			return path
		}
		rest = afterScheme
	}

	if end := strings.IndexAny(rest, `/\`); end >= 0 {
		return rest[end+1:]
	}
	return path
}

// isHidden follows Hadoop and Spark, which read no name that starts with . or _ unless it is a partition's.
func isHidden(name string) bool {
	if name == "." || name == ".." {
		return false
	}
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") && !strings.Contains(name, "=")
}

// hiddenFolders returns those that a path lies in, from the top down.
func hiddenFolders(path string) (hidden []string) {
	folders, _ := splitPath(belowHost(path))
	if strings.IndexByte(folders, '_') < 0 && strings.IndexByte(folders, '.') < 0 {
		return nil
	}

	for folder := range strings.SplitSeq(folders, "/") {
		if isHidden(folder) {
			hidden = append(hidden, folder)
		}
	}
	return hidden
}

// isSideFile detects the files that never hold data: checksums, logs and unfinished attempts.
func isSideFile(path string) bool {
	folders, name := splitPath(path)
	switch {
	case isHidden(name) && name != markerName, strings.HasSuffix(name, ".crc"), strings.HasSuffix(name, "._COPYING_"):
		return true
	case strings.HasSuffix(folders, "metadata/") && icebergMetadata.MatchString(name):
		return true
	case strings.HasSuffix(name, ".bin") && deletionVector.MatchString(name):
		return true
	}

	return slices.ContainsFunc(hiddenFolders(path), NeverHoldsData)
}

// NeverHoldsData reports whether all that lies below a folder of this name is side files.
func NeverHoldsData(folder string) bool {
	for _, prefix := range stagingPrefixes {
		if strings.HasPrefix(folder, prefix) {
			return true
		}
	}
	return slices.Contains(neverData, folder)
}
