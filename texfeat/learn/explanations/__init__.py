"""Why a model gave each row its class."""
