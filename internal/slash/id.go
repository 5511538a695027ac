package slash

import "strconv"

// ID names a comment's command of an index, and is the same each time that it is run.
func ID(comment int64, index int) string {
	if index == 0 {
		return strconv.FormatInt(comment, 10)
	}
	return strconv.FormatInt(comment, 10) + "." + strconv.Itoa(index+1)
}
