"""The host "db", with the PostgreSQL that the guides take for granted."""

import roots

SET_UP = """
echo "listen_addresses = '*'" | tee -a /etc/postgresql/*/main/postgresql.conf
echo 'host payroll payroll samenet scram-sha-256' | tee -a /etc/postgresql/*/main/pg_hba.conf
service postgresql start
"""


class DatabaseHost:
    def __init__(self, network):
        self._host = network.add("db", roots.with_packages(roots.fresh(), "postgresql"))
        self._host.sh(SET_UP)
        self.sql("create user payroll password 'secret'", "postgres")
        self.sql("create database payroll owner payroll", "postgres")

    def sql(self, statements, database="payroll"):
        psql = ["psql", "-XqAt", "--set=ON_ERROR_STOP=1", database]
        return self._host.call("runuser", "--user=postgres", "--", *psql, given=statements).stdout.strip()
