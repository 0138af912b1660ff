-- Which tasks write to the tables of this schema. A run removes rows only from a table that its task alone writes.
-- Running this again changes no permission.
do $$
begin
    if not exists (select from pg_tables where (schemaname, tablename) = (current_schema(), 'tagloom_writers_v1')) then
        create table tagloom_writers_v1 (
            relation regclass not null,
            task text not null,
            primary key (relation, task)
        );
        -- A writer that could not add itself would have its rows taken for another's.
        grant select, insert on tagloom_writers_v1 to public;
        -- Only a role that may write to a table may name its writers. Row security would make pg_dump fail for a backup
        -- role. A constraint that is not valid is restored after the rows, and so does not refuse them.
        alter table tagloom_writers_v1 add constraint tagloom_may_write
            check (has_any_column_privilege(relation, 'insert') is true) not valid;
    end if;
end
$$;
