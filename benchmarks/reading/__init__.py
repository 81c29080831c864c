"""`find` and `review` on a labelled collection, with the labels answering for the reader."""
