create table press_log (
    id bigint generated always as identity,
    stroke bigint primary key,
    taken_at timestamptz not null,
    force double precision,
    oil_temperature double precision,
    remark text
);
