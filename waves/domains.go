package waves

import "landfall/waves/internal/domains"

// Domains is a domain registry. Its Find looks a domain up by path, name, alias or symptom, and its
// Check holds it against the tracked files.
type Domains = domains.Registry

// DomainMatch is one answer of Domains.Find.
type DomainMatch = domains.Match

// DomainFinding is one fault that Domains.Check found.
type DomainFinding = domains.Finding

// MaxDomainsSize is the largest registry, in bytes, that ParseDomains reads.
const MaxDomainsSize = domains.MaxSize

// ParseDomains reads a domain registry. Keys that it does not know are ignored.
func ParseDomains(data []byte) (*Domains, error) { return domains.Parse(data) }
