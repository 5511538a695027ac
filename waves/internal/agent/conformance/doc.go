// Package conformance holds the one suite that every adapter passes.
//
// By default a stand-in replays what the real programs printed, and checks that it is sent what they were sent.
// With the build tag real, the suite runs on the programs themselves, and RECORD=1 then rewrites testdata.
package conformance
