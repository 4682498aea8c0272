"""Tables, figures and pages, from data that they are handed."""
