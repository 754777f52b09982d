//go:build linux

package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// BenchmarkWaves reads 190 packages and 1,900, of 80 KB each, in chains of ten.
func BenchmarkWaves(b *testing.B) {
	const column = `<outputColumn refId="Package\Load\Source.Outputs[Output].Columns[Name]" ` +
		`dataType="wstr" length="50" name="Name" />`
	const end = "</DTS:ObjectData>"
	outputs := "<outputs>" + strings.Repeat(column, 700) + "</outputs>"
	model := strings.Replace(readFile("../examples/ssis/Sales.dtsx"), end, outputs+end, 1)

	grow(b, build(b), func(times int) []string {
		folder := b.TempDir()
		for i := range 190 * times {
			reads := fmt.Sprintf("t%d_%d", i/10, i%10)
			writes := fmt.Sprintf("t%d_%d", i/10, i%10+1)
			text := strings.NewReplacer("Staging.Orders", reads, "Mart.Sales", writes).Replace(model)
			check(b, os.WriteFile(filepath.Join(folder, fmt.Sprint(i, ".dtsx")), []byte(text), 0o600))
		}
		return []string{"waves", folder, "--format", "json"}
	})
}
