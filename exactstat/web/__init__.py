"""The local web interface: a loopback HTTP server, a worker process pool and one handler for each job."""
