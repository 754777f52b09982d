package waves

import (
	"cmp"
	"fmt"
	"path"
	"slices"

	"github.com/hatbus/hatbus/internal/migration/ssis"
)

// variant is packages with the same content and the same settings. They may still call different packages.
type variant struct {
	settings  map[string]string
	originals []*Package
}

// markCopies finds the packages that are empty or duplicate.
func (s *survey) markCopies() {
	var candidates []*Package
	for _, p := range s.Packages {
		switch {
		case p.Error != "":
		case p.found.Tasks == 0:
			p.Status = Empty
		default:
			candidates = append(candidates, p)
		}
	}

	// The original is one that has its project's files, then one outside an .ispac, and then the first by path.
	slices.SortStableFunc(candidates, func(a, b *Package) int {
		return cmp.Or(len(b.found.Settings)-len(a.found.Settings), cmp.Compare(a.file.archive, b.file.archive))
	})
	variants := s.variantsOf(candidates)

	for _, p := range candidates {
		own := variants[p]
		at := slices.IndexFunc(own.originals, func(original *Package) bool {
			return callsAlike(p, original, variants, map[[2]*Package]bool{})
		})
		if at < 0 {
			own.originals = append(own.originals, p)
			continue
		}

		p.Status = Duplicate
		p.original = own.originals[at]
		p.DuplicateOf = p.original.Path
	}
}

// variantsOf groups packages into variants. Those with the most settings must come first, because a package that lacks
// some files of its project joins the variant that agrees with the rest, if there is exactly one.
func (s *survey) variantsOf(packages []*Package) map[*Package]*variant {
	variants := map[*Package]*variant{}
	exact := map[string]*variant{}
	byContent := map[string][]*variant{}

	for _, p := range packages {
		content := s.contentOf(p)
		key := content + fmt.Sprintf("%q", p.found.Settings) // fmt sorts the keys
		if exact[key] == nil {
			exact[key] = onlyAgreeing(byContent[content], p.found.Settings)
		}
		if exact[key] == nil {
			exact[key] = &variant{settings: p.found.Settings}
			byContent[content] = append(byContent[content], exact[key])
		}
		variants[p] = exact[key]
	}
	return variants
}

// contentOf adds to a package's fingerprint what its callers and --lineage change about its tables.
func (s *survey) contentOf(p *Package) string {
	var redirected []string
	for _, object := range p.objects() {
		if object.Place(p.setByCaller) != object.Place(nil) {
			redirected = append(redirected, object.Connection.Name)
		}
	}

	var declared usage
	if s.lineage.packages[p] != nil {
		declared = s.lineage.packages[p].usage
	}
	return fmt.Sprint(p.found.Fingerprint, sortedSet(redirected), declared)
}

// onlyAgreeing returns the one variant that has all these settings and more, or nil.
func onlyAgreeing(variants []*variant, settings map[string]string) *variant {
	var found *variant
	for _, v := range variants {
		agrees := len(v.settings) > len(settings)
		for name, value := range settings {
			agrees = agrees && v.settings[name] == value
		}

		if agrees && found != nil {
			return nil
		}
		if agrees {
			found = v
		}
	}
	return found
}

// callsAlike reports whether each call of a copy leads, at every depth, to a copy of what the original's call leads
// to. visited has the pairs that are being compared already, since packages may call one another.
func callsAlike(duplicate, original *Package, variants map[*Package]*variant, visited map[[2]*Package]bool) bool {
	pair := [2]*Package{duplicate, original}
	if duplicate == original || visited[pair] {
		return true
	}
	visited[pair] = true

	if len(duplicate.callees) != len(original.callees) {
		return false
	}
	choosesCallee := slices.ContainsFunc(duplicate.found.Unknown, func(u ssis.Unknown) bool {
		return u.Hidden == ssis.HidesProjectCalls
	})
	if choosesCallee && path.Dir(duplicate.Path) != path.Dir(original.Path) {
		return false
	}

	for i, callee := range duplicate.callees {
		other := original.callees[i]
		switch {
		case callee == nil || callee == other:
			// A copy that lacks a package does nothing that the original does not.
		case other == nil:
			return false
		case callee.Status == Empty && other.Status == Empty:
		case variants[callee] == nil || variants[callee] != variants[other]:
			return false
		case !callsAlike(callee, other, variants, visited):
			return false
		}
	}
	return true
}
