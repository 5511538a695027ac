package forge

import (
	"fmt"
	"strings"

	"github.com/Masterminds/semver/v3"
)

// Product is the program that a forge runs.
type Product string

// The products.
const (
	GiteaProduct   Product = "Gitea"
	ForgejoProduct Product = "Forgejo"
	GitHubProduct  Product = "GitHub"
)

// Software is a forge's product and version.
type Software struct {
	Product Product
	// Version is nil where the forge gives none that can be read, as a build from source may.
	Version *semver.Version
}

// ParseSoftware reads what Gitea and Forgejo give as their version. Forgejo's ends with the Gitea that
// it came from, as in "11.0.1+gitea-1.22.0", unless a packager has cut that off.
func ParseSoftware(text string) Software {
	software := Software{Product: GiteaProduct}
	// A release candidate or a nightly counts as the release that it leads to.
	if end := strings.IndexAny(text, "-+~ "); strings.Contains(text, ".") {
		if end < 0 {
			end = len(text)
		}
		software.Version, _ = semver.NewVersion(text[:end])
	}
	const firstForgejo = 7 // before it, Forgejo had Gitea's numbers
	if strings.Contains(text, "gitea-1.") || software.Version != nil && software.Version.Major() >= firstForgejo {
		software.Product = ForgejoProduct
	}
	return software
}

func (s Software) String() string {
	if s.Version == nil {
		return string(s.Product)
	}
	return fmt.Sprint(s.Product, " ", s.Version)
}

// Feature is something that Landfall can do only from some version of a forge on.
type Feature struct {
	Name string
	// Gitea and Forgejo are the oldest versions that have it.
	Gitea, Forgejo string
}

// The features. GitHub has them all.
var (
	FeatureBasics      = Feature{"Closing, commands, tags, and waves that people build", "1.22", "8"}
	FeatureRunList     = Feature{"`failures.watch`", "1.23", "8"}
	FeatureOwnerLabels = Feature{"An organisation's `wave/…` labels", "1.23", "10"}
	FeatureDispatch    = Feature{"Routes with a `workflow`", "1.24", "8"}
	FeatureRunEvents   = Feature{"Hearing of a run's end by webhook, before the next catch-up", "1.25", "12"}
	FeatureEveryRun    = Feature{"Seeing a run that fails before a runner takes it", "1.26", "12"}
)

// Features lists them for the manual.
func Features() []Feature {
	return []Feature{FeatureBasics, FeatureRunList, FeatureOwnerLabels, FeatureDispatch, FeatureRunEvents, FeatureEveryRun}
}

// Oldest is the first version of this product that has a feature.
func (s Software) Oldest(f Feature) string {
	if s.Product == ForgejoProduct {
		return f.Forgejo
	}
	return f.Gitea
}

// Lacks reports whether the forge is known to be too old for a feature.
func (s Software) Lacks(f Feature) bool { return s.Before(s.Product, s.Oldest(f)) }

// Before reports whether the forge is known to be this product, and older than a version.
func (s Software) Before(product Product, version string) bool {
	return s.Product == product && s.Version != nil && s.Version.LessThan(semver.MustParse(version))
}
