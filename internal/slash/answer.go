package slash

import (
	"strconv"

	"landfall/internal/voice"
)

// The notes of an Answered mark.
const (
	Done    = "done"
	Refused = "refused"
)

// Answered is the mark of the bot's reply to a comment. In a reply, its Note is Done or Refused.
func Answered(commentID int64) voice.Mark {
	return voice.Mark{Kind: "answered", Key: strconv.FormatInt(commentID, 10)}
}
