<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0"
         xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.tarry</groupId>
    <artifactId>tarry</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>tarry-protocol-adapter</artifactId>
  <description>Kafka's wire protocol on Netty.</description>

  <dependencies>
    <dependency>
      <groupId>io.tarry</groupId>
      <artifactId>tarry-coordinator</artifactId>
    </dependency>
    <dependency>
      <groupId>org.apache.kafka</groupId>
      <artifactId>kafka-clients</artifactId>
    </dependency>
    <dependency>
      <groupId>io.netty</groupId>
      <artifactId>netty-transport</artifactId>
    </dependency>
    <dependency>
      <groupId>io.netty</groupId>
      <artifactId>netty-handler</artifactId>
    </dependency>
    <dependency>
      <groupId>org.bitbucket.b_c</groupId>
      <artifactId>jose4j</artifactId>
    </dependency>
    <dependency>
      <groupId>io.netty</groupId>
      <artifactId>netty-transport-classes-epoll</artifactId>
    </dependency>
    <dependency>
      <groupId>io.netty</groupId>
      <artifactId>netty-transport-native-epoll</artifactId>
      <classifier>linux-x86_64</classifier>
      <scope>runtime</scope>
    </dependency>
    <dependency>
      <groupId>io.netty</groupId>
      <artifactId>netty-transport-native-epoll</artifactId>
      <classifier>linux-aarch_64</classifier>
      <scope>runtime</scope>
    </dependency>
    <dependency>
      <groupId>io.netty</groupId>
      <artifactId>netty-tcnative-boringssl-static</artifactId>
      <classifier>linux-x86_64</classifier>
      <scope>runtime</scope>
      <exclusions>
        <!-- Leaves out the libraries for other systems, which use the JDK's TLS. -->
        <exclusion>
          <groupId>io.netty</groupId>
          <artifactId>netty-tcnative-boringssl-static</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>io.netty</groupId>
      <artifactId>netty-tcnative-boringssl-static</artifactId>
      <classifier>linux-aarch_64</classifier>
      <scope>runtime</scope>
      <exclusions>
        <!-- Leaves out the libraries for other systems, which use the JDK's TLS. -->
        <exclusion>
          <groupId>io.netty</groupId>
          <artifactId>netty-tcnative-boringssl-static</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <systemPropertyVariables>
            <io.netty.leakDetection.level>paranoid</io.netty.leakDetection.level>
            <!-- Without a pool, the allocator's count is exactly the memory that the transport holds. -->
            <io.netty.allocator.type>unpooled</io.netty.allocator.type>
          </systemPropertyVariables>
        </configuration>
        <executions>
          <execution>
            <id>without-epoll</id>
            <goals>
              <goal>test</goal>
            </goals>
            <configuration>
              <groups>sockets</groups>
              <reportNameSuffix>nio</reportNameSuffix>
              <systemPropertyVariables>
                <io.netty.transport.noNative>true</io.netty.transport.noNative>
              </systemPropertyVariables>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
