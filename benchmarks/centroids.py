"""The centroid classifier from scikit-learn's parts, since its own NearestCentroid makes sparse input dense."""

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics.pairwise import cosine_similarity


class Centroids(ClassifierMixin, BaseEstimator):
    def fit(self, vectors, labels):
        self.classes_ = np.unique(labels)
        self.means_ = np.vstack([np.asarray(vectors[labels == label].mean(axis=0)) for label in self.classes_])
        return self

    def predict(self, vectors):
        return self.classes_[cosine_similarity(vectors, self.means_).argmax(axis=1)]
