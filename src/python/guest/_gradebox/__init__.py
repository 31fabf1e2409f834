"""The guest's side of gradebox. It runs inside the sandbox, so the host trusts nothing that it says."""
