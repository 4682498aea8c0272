"""Problems that replay recorded behaviour: the split, honest errors, personal numbers and pages."""
