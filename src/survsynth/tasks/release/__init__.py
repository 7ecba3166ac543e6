"""The folder that is handed over, and the report that stays with the custodian."""
