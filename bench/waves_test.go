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
	columns := strings.Repeat(`<outputColumn refId="Package\Load\Source.Outputs[Output].Columns[Name]" dataType="wstr" length="50" name="Name" />`, 700)
	model := strings.Replace(script("../examples/ssis/Sales.dtsx"), "</DTS:ObjectData>", "<outputs>"+columns+"</outputs></DTS:ObjectData>", 1)
	grow(b, build(b), func(times int) []string {
		folder := b.TempDir()
		for i := range 190 * times {
			text := strings.NewReplacer("Mart.Sales", fmt.Sprintf("t%d_%d", i/10, i%10+1), "Staging.Orders", fmt.Sprintf("t%d_%d", i/10, i%10)).Replace(model)
			check(b, os.WriteFile(filepath.Join(folder, fmt.Sprint(i, ".dtsx")), []byte(text), 0o600))
		}
		return []string{"waves", folder, "--format", "json"}
	})
}
