"""The recorder behind ``calib record``. It imports torch only once it has questions to ask."""
