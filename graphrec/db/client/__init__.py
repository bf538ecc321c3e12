"""The connection: logins, retries, errors and the text of queries."""
