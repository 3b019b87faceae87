"""What the multiclass and multilabel tasks share: each class is taken against the rest."""
