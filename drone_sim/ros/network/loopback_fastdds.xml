<?xml version="1.0" encoding="UTF-8"?>
<!-- Fast DDS on shared memory and 127.0.0.1 alone. docs/network.md explains why. -->
<dds xmlns="http://www.eprosima.com">
  <profiles>
    <transport_descriptors>
      <transport_descriptor>
        <transport_id>drone_sim_memory</transport_id>
        <type>SHM</type>
      </transport_descriptor>
      <transport_descriptor>
        <transport_id>drone_sim_loopback</transport_id>
        <type>UDPv4</type>
        <interfaceWhiteList>
          <address>127.0.0.1</address>
        </interfaceWhiteList>
        <!-- How many processes to look for. ROS's 32 is too few for a race of 32. -->
        <maxInitialPeersRange>64</maxInitialPeersRange>
      </transport_descriptor>
    </transport_descriptors>
    <participant profile_name="drone_sim" is_default_profile="true">
      <rtps>
        <useBuiltinTransports>false</useBuiltinTransports>
        <userTransports>
          <transport_id>drone_sim_memory</transport_id>
          <transport_id>drone_sim_loopback</transport_id>
        </userTransports>
        <builtin>
          <!-- Naming a unicast locator turns multicast off. A multicast socket hears every interface. -->
          <metatrafficUnicastLocatorList>
            <locator><udpv4/></locator>
          </metatrafficUnicastLocatorList>
          <initialPeersList>
            <locator><udpv4><address>127.0.0.1</address></udpv4></locator>
          </initialPeersList>
        </builtin>
      </rtps>
    </participant>
  </profiles>
</dds>
