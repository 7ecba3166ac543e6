"""One multi-task Gaussian process layer, with inducing points."""

import torch
from gpytorch.kernels import RBFKernel
from gpytorch.variational import CholeskyVariationalDistribution
from torch import Tensor, nn

JITTER = 1e-4


class CoregionalLayer(nn.Module):
    """f(x) = W'x + B g(x), where the g are independent GPs on one ARD RBF kernel k.

    So the outputs' covariance is BB' k(x, x'): intrinsic coregionalisation (Equation 2). The linear mean W
    has a Gaussian posterior too, and a prior whose variance is fitted for each output.
    """

    def __init__(self, inputs: int, outputs: int, inducing: int) -> None:
        super().__init__()
        self.kernel = RBFKernel(ard_num_dims=inputs)
        self.inducing_points = nn.Parameter(torch.zeros(inducing, inputs))
        self.whitened = CholeskyVariationalDistribution(inducing, batch_shape=torch.Size([outputs]))
        self.mixing = nn.Parameter(torch.eye(outputs))
        self.slopes = nn.Parameter(torch.zeros(inputs, outputs))
        self.slopes_log_sd = nn.Parameter(torch.full((inputs, outputs), -3.0))

    def latent(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """The means and variances of g at each row.

        This equals GPyTorch's `VariationalStrategy`, whose lazy operators cost more than the algebra at our sizes.
        """
        projection = self._projection(x)
        explained = (projection @ self.whitened.chol_variational_covar.tril()).square().sum(dim=2).T
        unexplained = (1 + JITTER - projection.square().sum(dim=1, keepdim=True)).clamp(min=0)
        return projection @ self.whitened.variational_mean.T, explained + unexplained

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """Each output's marginal mean and variance."""
        mean, variance = self.latent(x)
        return x @ self.slopes + mean @ self.mixing.T, self._slope_variance(x) + variance @ self.mixing.T.square()

    def draw(self, x: Tensor, normal: Tensor, noise_variance: Tensor | float = 0.0) -> Tensor:
        """A joint draw of the outputs at each row, from standard normals of shape (2, ..., rows or 1, outputs)."""
        mean, variance = (moment.reshape(*x.shape[:-1], -1) for moment in self.latent(x.flatten(end_dim=-2)))
        independent = (self._slope_variance(x) + noise_variance + 1e-12).sqrt() * normal[0]
        return x @ self.slopes + (mean + variance.sqrt() * normal[1]) @ self.mixing.T + independent

    def divergence(self) -> Tensor:
        """The Kullback-Leibler divergence of the posterior from the prior."""
        mean, root = self.whitened.variational_mean, self.whitened.chol_variational_covar.tril()
        log_determinant = root.diagonal(dim1=1, dim2=2).square().log().sum()
        process = (root.square().sum() + mean.square().sum() - mean.numel() - log_determinant) / 2
        # With the prior variance at its optimum, the posterior's second moment, only the log ratio is left.
        prior_variance = (self.slopes.square() + (2 * self.slopes_log_sd).exp()).mean(dim=0)
        return process + (prior_variance.log() / 2 - self.slopes_log_sd).sum()

    def regress(self, x: Tensor, targets: Tensor) -> None:
        """Set the posterior of g to that of a regression on `targets` with unit noise. B must be diagonal."""
        features, amplitude = self._projection(x), self.mixing[0, 0]
        covariance = torch.linalg.inv(amplitude**2 * features.T @ features + torch.eye(features.shape[1]))
        self.whitened.variational_mean.copy_((amplitude * covariance @ features.T @ (targets - x @ self.slopes)).T)
        self.whitened.chol_variational_covar.copy_(torch.linalg.cholesky(covariance))

    def _projection(self, x: Tensor) -> Tensor:
        points = self.inducing_points
        covariance = self.kernel.forward(points, torch.cat([points, x]))
        inducing, cross = covariance.split([len(points), len(x)], dim=1)
        root = torch.linalg.cholesky(inducing + JITTER * torch.eye(len(points), device=x.device))
        return torch.linalg.solve_triangular(root, cross, upper=False).T

    def _slope_variance(self, x: Tensor) -> Tensor:
        return x.square() @ (2 * self.slopes_log_sd).exp()
