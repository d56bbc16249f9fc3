#include "tests/reference/network.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <functional>
#include <stdexcept>
#include <utility>

namespace brood::reference {
namespace {

struct Node {
  Extent extent;
  Matrix value;
  Matrix gradient;
  std::function<void(const Matrix&)> backward;  ///< hands this node's gradient to its inputs

  int rows() const { return value.rows; }
  int channels() const { return value.columns; }

  template <class Formula>
  void receive(Formula formula) {
    for (int row = 0; row < rows(); ++row) {
      for (int channel = 0; channel < channels(); ++channel) gradient(row, channel) += formula(row, channel);
    }
  }
};

/// Layers that compute at once and remember how to go back.
class Layers {
 public:
  Layers(const Tensors& tensors, bool training) : tensors_(tensors), training_(training) {}

  Node* input(const Batch& batch) {
    return record(batch.extent, batch.images, [](const Matrix&) {});
  }

  Node* convolution(Node* x, const std::string& name, int outputs, int kernel) {
    const int taps = kernel * kernel;
    const int inputs = x->channels();
    const auto index = [=](int output, int place) {
      return (output * inputs + place % inputs) * taps + place / inputs;
    };
    const std::vector<double>& stored = tensor(name + ".weight", outputs * inputs * taps);
    const Matrix weights =
        tabulate(outputs, taps * inputs, [&](int output, int place) { return stored[index(output, place)]; });
    return record(x->extent, convolve(x->extent, kernel, x->value, weights), [=, this](const Matrix& d) {
      x->receive(convolution_data_gradient(x->extent, kernel, d, weights));
      const Matrix gradient = convolution_weight_gradient(x->extent, kernel, d, x->value);
      std::vector<double>& named = result_.gradients[name + ".weight"] = gradient.values;
      for (int output = 0; output < outputs; ++output) {
        for (int place = 0; place < gradient.columns; ++place)
          named[index(output, place)] = gradient(output, place);
      }
    });
  }

  Node* norm(Node* x, const std::string& name) {
    const int rows = x->rows();
    const int channels = x->channels();
    const std::vector<double> gamma = tensor(name + ".weight", channels);
    const std::vector<double> beta = tensor(name + ".bias", channels);
    std::vector<double> mean = tensor(name + ".running_mean", channels);
    std::vector<double> variance = tensor(name + ".running_var", channels);
    if (training_) {
      mean = column_means(rows, channels, x->value).values;
      variance = column_means(rows, channels, [&](int row, int channel) {
                   return std::pow(x->value(row, channel) - mean[channel], 2);
                 }).values;
      track(name + ".running_mean", mean, 1);
      track(name + ".running_var", variance, rows / std::max(rows - 1.0, 1.0));
    }
    const auto deviation = [variance](int channel) { return std::sqrt(variance[channel] + 1e-5); };
    const Matrix standard = tabulate(rows, channels, [&](int row, int channel) {
      return (x->value(row, channel) - mean[channel]) / deviation(channel);
    });
    Matrix output = tabulate(rows, channels, [&](int row, int channel) {
      return gamma[channel] * standard(row, channel) + beta[channel];
    });
    return record(x->extent, std::move(output), [=, this](const Matrix& d) {
      const Matrix mean_d = column_means(rows, channels, d);
      const Matrix mean_dx = column_means(
          rows, channels, [&](int row, int channel) { return d(row, channel) * standard(row, channel); });
      x->receive([&](int row, int channel) {
        return gamma[channel] / deviation(channel) *
               (d(row, channel) - mean_d(0, channel) - standard(row, channel) * mean_dx(0, channel));
      });
      set_gradient(name + ".weight", mean_dx, rows);
      set_gradient(name + ".bias", mean_d, rows);
    });
  }

  Node* relu(Node* x) {
    Matrix output = x->value;
    for (double& value : output.values) {
      note_margin(value);
      value = std::max(value, 0.0);
    }
    return record(x->extent, std::move(output), [x](const Matrix& d) {
      x->receive([&](int row, int channel) { return x->value(row, channel) > 0 ? d(row, channel) : 0; });
    });
  }

  Node* add(Node* left, Node* right) {
    Matrix sum = tabulate(left->rows(), left->channels(), [&](int row, int channel) {
      return left->value(row, channel) + right->value(row, channel);
    });
    return record(left->extent, std::move(sum), [left, right](const Matrix& d) {
      left->receive(d);
      right->receive(d);
    });
  }

  Node* concatenate(Node* left, Node* right) {
    const int split = left->channels();
    Matrix both = tabulate(left->rows(), split + right->channels(), [&](int row, int channel) {
      return channel < split ? left->value(row, channel) : right->value(row, channel - split);
    });
    return record(left->extent, std::move(both), [=](const Matrix& d) {
      left->receive(d);
      right->receive([&](int row, int channel) { return d(row, split + channel); });
    });
  }

  Node* halve(Node* x, bool largest) {
    const Matrix pooled = pool(x->extent, largest, x->value);
    if (largest) {
      const Matrix quarters = pool_gradient(x->extent, false, pooled, {});
      for (std::size_t index = 0; index < quarters.values.size(); ++index) {
        note_margin(4 * quarters.values[index] - x->value.values[index]);
      }
    }
    return record(x->extent.halved(), pooled,
                  [=](const Matrix& d) { x->receive(pool_gradient(x->extent, largest, d, x->value)); });
  }

  Node* average(Node* x) {
    return record({x->extent.batch, 1, 1}, image_means(x->extent, x->value),
                  [x](const Matrix& d) { x->receive(image_means_gradient(x->extent, d)); });
  }

  /// Channel by channel, as PyTorch flattens NCHW.
  Node* flatten(Node* x) {
    const int pixels = x->extent.height * x->extent.width;
    Matrix flat = tabulate(x->extent.batch, pixels * x->channels(), [&](int image, int feature) {
      return x->value(image * pixels + feature % pixels, feature / pixels);
    });
    return record({x->extent.batch, 1, 1}, std::move(flat), [=](const Matrix& d) {
      x->receive([&](int row, int channel) { return d(row / pixels, channel * pixels + row % pixels); });
    });
  }

  Node* linear(Node* x, const std::string& name) {
    const std::vector<double>& bias = tensors_.at(name + ".bias");
    Node* product = convolution(x, name, static_cast<int>(bias.size()), 1);
    Matrix output = tabulate(product->rows(), product->channels(), [&](int image, int label) {
      return product->value(image, label) + bias[label];
    });
    return record(x->extent, std::move(output), [=, this](const Matrix& d) {
      product->receive(d);
      set_gradient(name + ".bias", column_means(d.rows, d.columns, d), d.rows);
    });
  }

  /// From the last node, which holds the logits.
  NetworkResult backward(const std::vector<int>& labels, double label_smoothing) {
    result_.logits = nodes_.back().value;
    const CrossEntropy loss = cross_entropy(result_.logits, result_.logits.columns, labels, label_smoothing);
    result_.loss = loss.mean;
    nodes_.back().gradient = loss.gradient;
    for (auto node = nodes_.rbegin(); node != nodes_.rend(); ++node) node->backward(node->gradient);
    return result_;
  }

 private:
  Node* record(Extent extent, Matrix value, std::function<void(const Matrix&)> backward) {
    Matrix gradient(value.rows, value.columns);
    nodes_.push_back({extent, std::move(value), std::move(gradient), std::move(backward)});
    return &nodes_.back();
  }

  const std::vector<double>& tensor(const std::string& name, int size) const {
    if (!tensors_.contains(name)) throw std::out_of_range("no tensor is named " + name);
    if (std::ssize(tensors_.at(name)) != size) throw std::length_error(name + " has the wrong size");
    return tensors_.at(name);
  }

  /// Exact ties fall the same way on every device.
  void note_margin(double margin) {
    if (margin != 0) result_.closest_call = std::min(result_.closest_call, std::abs(margin));
  }

  void track(const std::string& name, const std::vector<double>& batch, double correction) {
    std::vector<double>& running = result_.statistics[name] = tensors_.at(name);
    for (std::size_t channel = 0; channel < batch.size(); ++channel) {
      running[channel] = 0.9 * running[channel] + 0.1 * correction * batch[channel];
    }
  }

  void set_gradient(const std::string& name, const Matrix& means, int rows) {
    for (const double mean : means.values) result_.gradients[name].push_back(mean * rows);
  }

  const Tensors& tensors_;
  bool training_;
  std::deque<Node> nodes_;
  NetworkResult result_;
};

Node* residual_block(Layers& layers, Node* x, const std::string& name, const Unit& unit) {
  const std::vector<int> kernels = unit.kind == UnitKind::basic ? std::vector{3, 3} : std::vector{1, 3, 1};
  Node* main = x;
  for (std::size_t stage = 1; stage <= kernels.size(); ++stage) {
    if (stage > 1) main = layers.relu(main);
    main = layers.convolution(main, name + ".conv" + std::to_string(stage), unit.width, kernels[stage - 1]);
    main = layers.norm(main, name + ".norm" + std::to_string(stage));
  }
  if (x->channels() != unit.width) {
    x = layers.norm(layers.convolution(x, name + ".shortcut", unit.width, 1), name + ".shortcut_norm");
  }
  return layers.relu(layers.add(main, x));
}

Node* dense_unit(Layers& layers, Node* x, const std::string& name, const Unit& unit) {
  const auto stage = [&](Node* input, const std::string& norm, const std::string& conv, int outputs,
                         int kernel) {
    return layers.convolution(layers.relu(layers.norm(input, norm)), conv, outputs, kernel);
  };
  if (unit.cap > 0 && x->channels() > unit.cap)
    x = stage(x, name + ".cap_norm", name + ".cap_conv", unit.cap, 1);
  for (int index = 0; index < unit.count; ++index) {
    const std::string layer = name + ".layers." + std::to_string(index);
    Node* wide = stage(x, layer + ".norm1", layer + ".conv1", 4 * unit.width, 1);
    x = layers.concatenate(x, stage(wide, layer + ".norm2", layer + ".conv2", unit.width, 3));
  }
  return x;
}

Node* forward(Layers& layers, const Architecture& architecture, const Batch& batch) {
  Node* x = layers.input(batch);
  for (std::size_t index = 0; index < architecture.units.size(); ++index) {
    const Unit& unit = architecture.units[index];
    const std::string name = "units." + std::to_string(index);
    if (unit.is_pool()) {
      x = layers.halve(x, unit.kind == UnitKind::max_pool);
    } else if (unit.kind == UnitKind::dense) {
      x = dense_unit(layers, x, name, unit);
    } else if (unit.kind == UnitKind::plain) {
      for (int layer = 0; layer < unit.count; ++layer) {
        const std::string prefix = name + ".layers." + std::to_string(layer);
        x = layers.relu(
            layers.norm(layers.convolution(x, prefix + ".conv", unit.width, 3), prefix + ".norm"));
      }
    } else if (unit.kind != UnitKind::stem) {  // A batch comes in patches.
      for (int block = 0; block < unit.count; ++block) {
        x = residual_block(layers, x, name + ".blocks." + std::to_string(block), unit);
      }
    }
  }
  return layers.linear(architecture.flatten ? layers.flatten(x) : layers.average(x), "classifier");
}

}  // namespace

NetworkResult train_batch(const Architecture& architecture, const Tensors& tensors, const Batch& batch,
                          double label_smoothing) {
  Layers layers(tensors, true);
  forward(layers, architecture, batch);
  return layers.backward(batch.labels, label_smoothing);
}

Matrix evaluate_batch(const Architecture& architecture, const Tensors& tensors, const Batch& batch) {
  Layers layers(tensors, false);
  return forward(layers, architecture, batch)->value;
}

}  // namespace brood::reference
