package release

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"landfall/internal/change"
	"landfall/internal/forge"
	"landfall/tags/internal/store"
)

// Restore puts a backup of a tag back, after saving what the tag holds now. It takes the first backup, unless
// from starts the object id of another. The Plan's SHA is that object's commit, where it can be read.
func (r *Repository) Restore(ctx context.Context, tag, from string) (Plan, error) {
	tag = strings.TrimPrefix(tagName(tag), store.BackupPrefix)
	tags, err := r.store.Tags(ctx)
	if err != nil {
		return Plan{}, err
	}
	run, old := r.newRepair(ctx), tags[tag]
	source, object, err := run.backupOf(tag, strings.TrimSpace(from), old)
	if err != nil {
		return Plan{}, err
	}
	name, _ := r.spaces.Read(tag) // one that is no version has none
	if old.Object == object && !old.Unpublished {
		return Plan{Action: None, Tag: tag, Version: name.Version.Written, SHA: old.Commit, Reason: "the tag is already there"}, nil
	}
	plan := Plan{Action: Restore, Tag: tag, Version: name.Version.Written, SHA: object, Reason: "it was saved as " + source}
	if old.Object != "" && old.Object != object {
		if err := run.checkNoRelease(tag); err != nil {
			return Plan{}, fmt.Errorf("restore %s: %w", tag, err)
		}
		if plan.Backup, err = run.backupFor(old); err != nil {
			return Plan{}, err
		}
	}
	err = r.opts.Apply.Apply(ctx, change.Change{
		Action: "restore tag", Subject: tag, Reason: plan.Reason,
		Do: func(ctx context.Context) error {
			if old.Object == object {
				return r.store.Put(ctx, store.Tag{Name: tag, Object: object})
			}
			return r.store.Write(ctx, store.Write{Name: tag, Old: old, Backup: plan.Backup, Object: object, Source: source})
		},
	})
	if err != nil {
		return Plan{}, fmt.Errorf("restore %s: %w", tag, err)
	}
	if c, err := r.store.Resolve(ctx, object); err == nil { // in a dry run, only the remote may have it
		plan.SHA = c.SHA
	}
	return plan, nil
}

// backupOf picks a tag's backup, and names the others in a warning.
func (r *repair) backupOf(tag, from string, now store.Tag) (ref, object string, err error) {
	backups, err := r.backups()
	if err != nil {
		return "", "", err
	}
	own := regexp.MustCompile("^" + regexp.QuoteMeta(strings.ToValidUTF8(store.BackupPrefix+tag, "")) + "(-[0-9a-f]{12})?$")
	var others []string
	for _, name := range slices.Sorted(maps.Keys(backups)) {
		switch {
		case !own.MatchString(name):
		case ref == "" && (name == from || strings.HasPrefix(backups[name], from)):
			ref = name
		case backups[name] != now.Object:
			others = append(others, forge.Short(backups[name]))
		}
	}
	switch {
	case ref == "" && len(others) > 0:
		return "", "", usagef("%s has no backup %.80q: give one of %s", tag, from, strings.Join(others, ", "))
	case ref == "":
		return "", "", fmt.Errorf("%.80q has no backup under %s: check the name; a checkout sees its remote's backups only with --push",
			tag, store.BackupPrefix)
	case from == "" && len(others) > 0 && backups[ref] != now.Object:
		r.warn("%s has later backups too, which --backup selects: %s", tag, strings.Join(others, ", "))
	}
	return ref, backups[ref], nil
}
