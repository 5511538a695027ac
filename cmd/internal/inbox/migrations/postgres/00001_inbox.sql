-- +goose Up
-- Times are Unix milliseconds, and 0 is never. docs/running.md describes the tables.
CREATE TABLE landfall_repo (
    key TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    job_id BIGINT NOT NULL DEFAULT 0,
    job_urgent BOOLEAN NOT NULL DEFAULT FALSE,
    next_tick BIGINT NOT NULL DEFAULT 0,
    ticks_asked BIGINT NOT NULL DEFAULT 0,
    ticks_done BIGINT NOT NULL DEFAULT 0,
    caught_up_at BIGINT NOT NULL DEFAULT 0,
    delivered_at BIGINT NOT NULL DEFAULT 0,
    failures INTEGER NOT NULL DEFAULT 0,
    gone BOOLEAN NOT NULL DEFAULT FALSE,
    error TEXT NOT NULL DEFAULT ''
);

CREATE TABLE landfall_delivery (
    seq BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    id TEXT NOT NULL,
    repo TEXT NOT NULL,
    name TEXT NOT NULL,
    event TEXT NOT NULL,
    received_at BIGINT NOT NULL,
    done_at BIGINT NOT NULL DEFAULT 0,
    refusals INTEGER NOT NULL DEFAULT 0,
    pass_seq BIGINT NOT NULL DEFAULT 0
);
CREATE INDEX landfall_delivery_pending ON landfall_delivery (repo, seq, received_at) WHERE done_at = 0;

CREATE TABLE landfall_pass (
    seq BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    repo TEXT NOT NULL,
    finished_at BIGINT NOT NULL,
    report TEXT NOT NULL
);
