-- Grafana's login, made when the database's volume is first filled.
-- Driftward's migrations give driftward_reader the right to read the results, and no more.
\getenv password GRAFANA_DB_PASSWORD
CREATE ROLE driftward_reader NOLOGIN;
CREATE ROLE grafana LOGIN PASSWORD :'password' IN ROLE driftward_reader;
