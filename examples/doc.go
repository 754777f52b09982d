// Package examples holds scenario files and histories to start from. Its tests keep them true.
package examples
