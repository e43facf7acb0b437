"""What Stan and importance sampling share: a posterior that stands on equally weighted draws."""
