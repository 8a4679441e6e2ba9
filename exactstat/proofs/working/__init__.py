"""Write textbook working for a result. It is untrusted: the kernel checks every line that it writes."""
