"""`emit`: reads what each row claims, and checks that against its document."""
