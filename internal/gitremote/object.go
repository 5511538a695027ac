package gitremote

import (
	"bytes"
	"compress/zlib"
	"crypto/sha1" //nolint:gosec // git's object ids
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
)

// Format is a repository's hash function. go-git's object store knows only SHA-1, so objects are
// named here, and go-git reads packs and deltas.
type Format struct{ sha256 bool }

// FormatOf returns the format that an object id belongs to.
func FormatOf(id string) Format { return Format{sha256: len(id) == 2*sha256.Size} }

func (f Format) hash() hash.Hash {
	if f.sha256 {
		return sha256.New()
	}
	return sha1.New() //nolint:gosec // git's object ids
}

// Object is a commit, a tree, a blob or a tag.
type Object struct {
	ID   string
	Type plumbing.ObjectType
	Data []byte
}

// Object names content.
func (f Format) Object(kind plumbing.ObjectType, data []byte) Object {
	h := f.hash()
	h.Write(fmt.Appendf(nil, "%s %d\x00", kind, len(data)))
	h.Write(data)
	return Object{ID: hex.EncodeToString(h.Sum(nil)), Type: kind, Data: data}
}

// Header returns the first value of a commit's header, such as "tree" or "parent", or "".
func (o Object) Header(name string) string {
	headers, _, _ := strings.Cut(string(o.Data), "\n\n")
	for line := range strings.SplitSeq(headers, "\n") {
		if value, ok := strings.CutPrefix(line, name+" "); ok {
			return value
		}
	}
	return ""
}

// The modes of tree entries.
const (
	ModeFile   = "100644"
	ModeFolder = "40000"
)

// Entry is one name in a tree.
type Entry struct{ Mode, Name, ID string }

// IsFile is false for folders and submodules.
func (e Entry) IsFile() bool { return e.Mode != ModeFolder && e.Mode != "160000" }

// Entries reads a tree.
func (o Object) Entries() ([]Entry, error) {
	var entries []Entry
	for rest, size := string(o.Data), len(o.ID)/2; rest != ""; {
		head, tail, _ := strings.Cut(rest, "\x00")
		mode, name, ok := strings.Cut(head, " ")
		if !ok || len(tail) < size {
			return nil, fmt.Errorf("the tree %s is malformed", o.ID)
		}
		entries = append(entries, Entry{Mode: strings.TrimLeft(mode, "0"), Name: name, ID: hex.EncodeToString([]byte(tail[:size]))})
		rest = tail[size:]
	}
	return entries, nil
}

// Tree makes a tree. It sorts entries in place.
func (f Format) Tree(entries []Entry) Object {
	key := func(e Entry) string {
		if e.Mode == ModeFolder {
			return e.Name + "/"
		}
		return e.Name
	}
	slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(key(a), key(b)) })
	var data []byte
	for _, e := range entries {
		data = append(append(append(append(data, e.Mode...), ' '), e.Name...), 0)
		data, _ = hex.AppendDecode(data, []byte(e.ID)) // ids are made here, and are hex
	}
	return f.Object(plumbing.TreeObject, data)
}

// Pack makes the pack that Push sends.
func (f Format) Pack(objects []Object) []byte {
	pack := bytes.NewBuffer(binary.BigEndian.AppendUint32([]byte("PACK\x00\x00\x00\x02"), uint32(len(objects)))) //nolint:gosec // a handful
	// Writes to a buffer cannot fail.
	deflate, _ := zlib.NewWriterLevel(pack, zlib.BestSpeed)
	for _, o := range objects {
		next := byte(o.Type)<<4 | byte(len(o.Data)&0xf)
		for size := len(o.Data) >> 4; size > 0; size >>= 7 {
			pack.WriteByte(next | 0x80)
			next = byte(size & 0x7f)
		}
		pack.WriteByte(next)
		deflate.Reset(pack)
		_, _ = deflate.Write(o.Data)
		_ = deflate.Close()
	}
	h := f.hash()
	h.Write(pack.Bytes())
	return h.Sum(pack.Bytes())
}

// maxUnpacked bounds the memory that one fetch may fill.
const maxUnpacked = 1 << 30

var errPackTooLarge = fmt.Errorf("it holds more than %d MB", maxUnpacked>>20)

// unpack reads a pack whose deltas all name their base by offset.
func (f Format) unpack(pack []byte) (map[string]Object, error) {
	scanner := packfile.NewScanner(bytes.NewReader(pack))
	_, count, err := scanner.Header()
	if err != nil {
		return nil, err
	}
	objects, byOffset, total := map[string]Object{}, map[int64]Object{}, int64(0)
	for range count {
		header, err := scanner.NextObjectHeader()
		if err != nil {
			return nil, err
		}
		if header.Length > maxUnpacked-total {
			return nil, errPackTooLarge
		}
		var content bytes.Buffer
		if _, _, err := scanner.NextObject(&content); err != nil {
			return nil, err
		}
		kind, data := header.Type, content.Bytes()
		if kind.IsDelta() {
			base, known := byOffset[header.OffsetReference]
			if !known || kind != plumbing.OFSDeltaObject {
				return nil, errors.New("a delta has no base")
			}
			if data, err = packfile.PatchDelta(base.Data, data); err != nil {
				return nil, err
			}
			kind = base.Type
		}
		o := f.Object(kind, data)
		objects[o.ID], byOffset[header.Offset], total = o, o, total+int64(len(data))
	}
	return objects, nil
}
