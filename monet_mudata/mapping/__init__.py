"""New samples against a reference: shifts removed, labels called, and the unknown told apart."""
