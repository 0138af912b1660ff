-- Where the cluster's workers keep each shard's progress, committed along with its rows.
-- A worker creates this table if it may; else run this file, and grant the workers' role all on it.
create table if not exists tagloom_checkpoints_v1 (
    cluster text not null,
    incarnation text not null,          -- Tells one life of a task from others of its name.
    shard integer not null,
    task text not null,
    epoch bigint not null default 1,    -- Raised by each new owner, which fences the last.
    sequence bigint not null default 0, -- Raised by each commit.
    checkpoint bytea,
    updated timestamptz not null default now(),
    primary key (cluster, incarnation, shard)
);
