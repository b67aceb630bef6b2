"""What every layer shares: parameters, errors, recorded draws, the protocol of a model, kernel decorators."""
