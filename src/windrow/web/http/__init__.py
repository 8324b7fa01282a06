"""Making requests: the client, sessions, logins, proxies and the guard of private addresses."""
