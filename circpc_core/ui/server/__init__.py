"""Sharing one server among visitors: queues, turns and clearing up."""
