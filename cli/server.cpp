#include "cli/server.h"

#include <httplib.h>

#include <future>
#include <list>
#include <mutex>

#include "geodesica/core/error.h"

namespace geodesica::cli {
namespace {

constexpr const char* loopback = "127.0.0.1";
constexpr size_t max_request_bytes = 16384;

/// The host guards against a foreign name that resolves to this machine, and the origin against other pages' scripts.
bool is_own(const httplib::Request& request, int port) {
  const std::string host = request.get_header_value("Host");
  if (host != fmt::format("{}:{}", loopback, port) && host != fmt::format("localhost:{}", port)) return false;
  return request.has_header("Origin") ? request.get_header_value("Origin") == "http://" + host
                                      : request.method == "GET";
}

void refuse(httplib::Response& response, int status, const std::string& reason) {
  response.status = status;
  response.set_content(reason, "text/plain; charset=utf-8");
}

/// A connection that sends nothing, as browsers open them ahead of time, would hold one of a fixed pool's threads.
class ThreadPerConnection final : public httplib::TaskQueue {
 public:
  void enqueue(std::function<void()> work) override {
    running_.remove_if(
        [](const auto& task) { return task.wait_for(std::chrono::seconds(0)) == std::future_status::ready; });
    running_.push_back(std::async(std::launch::async, std::move(work)));
  }
  void shutdown() override { running_.clear(); }

 private:
  std::list<std::future<void>> running_;
};

}  // namespace

void serve(int port, const std::string& page,
           const std::map<std::string, std::function<std::string(const std::string&)>>& posts) {
  httplib::Server server;
  server.new_task_queue = [] { return std::make_unique<ThreadPerConnection>().release(); };
  server.set_payload_max_length(max_request_bytes);
  server.set_tcp_nodelay(true);
  // The library's default would let another program listen on the same port.
  server.set_socket_options([](socket_t socket) {
    const int yes = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof(yes));
  });
  // A refused request's body stays unread, and must not pass for the next request.
  server.set_keep_alive_max_count(1);
  server.set_default_headers(
      {{"X-Content-Type-Options", "nosniff"}, {"X-Frame-Options", "DENY"}, {"Cache-Control", "no-store"}});
  server.set_pre_routing_handler([&](const httplib::Request& request, httplib::Response& response) {
    // The page asks for no ranges, and the library does not check them against a provider's size.
    if (is_own(request, port) && request.ranges.empty()) return httplib::Server::HandlerResponse::Unhandled;
    refuse(response, 403, "Only the explorer's own page may ask.");
    return httplib::Server::HandlerResponse::Handled;
  });

  // The library refuses a header of over 8 kB, and a browser sends the cookies of every local server to each.
  server.set_error_handler([](const httplib::Request& /*request*/, httplib::Response& response) {
    if (response.status == 400 && response.body.empty())
      refuse(response, 400, "The request cannot be read. Clear this host's cookies, or use a private window.");
  });

  // A provider's content is sent as it is; compressing it would take longer than a path.
  const auto send = [](httplib::Response& response, std::string text, const char* type) {
    const size_t size = text.size();
    response.set_content_provider(size, type,
                                  [content = std::move(text)](size_t offset, size_t length, httplib::DataSink& sink) {
                                    return sink.write(content.data() + offset, length);
                                  });
  };
  server.Get("/", [&](const httplib::Request& /*request*/, httplib::Response& response) {
    send(response, page, "text/html; charset=utf-8");
  });
  std::mutex turn;
  for (const auto& post : posts) {
    server.Post(post.first, [&](const httplib::Request& request, httplib::Response& response) {
      try {
        const std::scoped_lock lock(turn);
        send(response, post.second(request.body), "application/json");
      } catch (const InputError& error) {
        refuse(response, 400, error.what());
      }
    });
  }

  const int wanted = port;
  port = wanted == 0 ? server.bind_to_any_port(loopback) : server.bind_to_port(loopback, wanted) ? wanted : -1;
  if (port < 0) throw InputError("port {} cannot be used; choose another, or leave --port out", wanted);
  fmt::print("http://{}:{}/\n", loopback, port);
  std::fflush(stdout);
  fmt::print(stderr, "Open that address in a browser. Ctrl-C stops the server.\n");
  server.listen_after_bind();
}

}  // namespace geodesica::cli
