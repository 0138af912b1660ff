-- Which tasks write to the tables of this schema. A run removes rows only from a table that its task alone writes.
create table if not exists tagloom_writers_v1 (
    relation regclass not null,
    task text not null,
    primary key (relation, task)
);
-- A writer that could not add itself would have its rows taken for another's.
grant select, insert on tagloom_writers_v1 to public;
