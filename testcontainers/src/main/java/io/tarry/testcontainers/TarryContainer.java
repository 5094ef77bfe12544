package io.tarry.testcontainers;

import com.github.dockerjava.api.command.InspectContainerResponse;
import java.net.HttpURLConnection;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import org.testcontainers.containers.GenericContainer;
import org.testcontainers.containers.wait.strategy.Wait;
import org.testcontainers.images.builder.Transferable;
import org.testcontainers.utility.DockerImageName;

/**
 * A Tarry broker in a container. The host reaches it at {@link #getBootstrapServers()}. Other containers on its network
 * reach it at its network alias and {@link #NETWORK_PORT}. Give settings as environment variables, such as
 * {@code TARRY_NUM_PARTITIONS}.
 */
public final class TarryContainer extends GenericContainer<TarryContainer> {
    public static final int NETWORK_PORT = 19092;

    static final int HOST_PORT = 9092;
    static final int HTTP_PORT = 9192;
    static final String LAUNCHER = "/opt/tarry/bin/tarry";
    static final String SETTINGS_FILE = "/tmp/tarry.properties";

    /**
     * Creates the container without starting it.
     *
     * @param image the name of an image that was built from Tarry's {@code Dockerfile}
     */
    public TarryContainer(String image) {
        super(DockerImageName.parse(image));
        withExposedPorts(HOST_PORT, HTTP_PORT);
        withEnv("TARRY_LISTENERS", "HOST://0.0.0.0:" + HOST_PORT + ",NETWORK://0.0.0.0:" + NETWORK_PORT);
        withEnv("TARRY_LISTENER_SECURITY_PROTOCOL_MAP", "HOST:PLAINTEXT,NETWORK:PLAINTEXT");
        // The port to advertise is known only once the container is running, so the broker waits for a settings file
        // that contains it.
        withCreateContainerCmdModifier(create -> create.withEntrypoint("bash"));
        withCommand(
                "-c",
                "until [ -s %1$s ]; do sleep 0.1; done; exec %2$s serve --test-clock --config %1$s"
                        .formatted(SETTINGS_FILE, LAUNCHER));
        waitingFor(Wait.forLogMessage(".* is ready on .*", 1));
    }

    /** The value for a client's {@code bootstrap.servers}. */
    public String getBootstrapServers() {
        return getHost() + ":" + getMappedPort(HOST_PORT);
    }

    /** The base URL of the console and the HTTP API. */
    public URI getHttpUrl() {
        return URI.create("http://" + getHost() + ":" + getMappedPort(HTTP_PORT));
    }

    /** Advances the clock that delayed records use, and returns once the records that became due can be read. */
    public void advance(Duration step) {
        advance(getHttpUrl(), step);
    }

    @Override
    protected void containerIsStarting(InspectContainerResponse container) {
        copyFileToContainer(Transferable.of(settings(getHost(), getMappedPort(HOST_PORT))), SETTINGS_FILE);
    }

    static String settings(String host, int mappedPort) {
        return "advertised.listeners=HOST://%1$s:%2$s\nhttp.allowed.hosts=%1$s\n".formatted(host, mappedPort);
    }

    static void advance(URI httpUrl, Duration step) {
        HttpRequest request = HttpRequest.newBuilder(httpUrl.resolve("/api/clock/advance?by=" + step.toMillis()))
                .version(HttpClient.Version.HTTP_1_1)
                .timeout(Duration.ofMinutes(1))
                .POST(HttpRequest.BodyPublishers.noBody())
                .build();
        HttpResponse<String> response = HttpClient.newHttpClient()
                .sendAsync(request, HttpResponse.BodyHandlers.ofString())
                .join();
        if (response.statusCode() != HttpURLConnection.HTTP_OK) {
            throw new IllegalStateException("Tarry did not move its clock: " + response.body());
        }
    }
}
