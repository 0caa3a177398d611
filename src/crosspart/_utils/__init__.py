"""What every layer above the compiled modules shares: argument checks, labels, threads and types.

"Private" here means private to crosspart: any of its modules may import these.
"""
